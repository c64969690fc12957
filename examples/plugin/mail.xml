<rule version="1" name="mail">
  <param name="mail" type="folder"/>
  <start driver="mailbox" page="message">
    <option name="folder" value="mail"/>
    <option name="part" value="plain"/>
  </start>

  <page name="message">
    <record name="message" key="message-id">
      <field name="message-id"/>
      <field name="subject"/>
      <field name="text"/>
    </record>
  </page>

  <publish record="message" driver="dbm" missing="delete">
    <option name="largest" value="100000"/>
  </publish>
</rule>
